#include <stddef.h>
#include <stdint.h>

uint32_t adler32(const uint8_t *bytes, size_t len) {
  uint32_t low = 1, high = 0;
  for (size_t i = 0; i < len; i++) {
    low = (low + bytes[i]) % 65521;
    high = (high + low) % 65521;
  }
  return high << 16 | low;
}
