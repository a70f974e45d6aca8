; RUN: true \
