"""The part of lit's interface that configuration files use. Tests are run by inbounds itself."""
