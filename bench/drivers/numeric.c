// Small loops over arrays, as signal and image code has them.
#include <stdint.h>
#include <stdio.h>

#define LEN 4096
#define SIDE 64
#define KERNEL __attribute__((noinline))

KERNEL void mix(float *out, const float *a, const float *b, float gain, int n) {
  for (int i = 0; i < n; i++) out[i] = a[i] * gain + b[i] * (1 - gain);
}

KERNEL void blur(uint8_t *out, const uint8_t *in, int n) {
  for (int i = 1; i < n - 1; i++) out[i] = (in[i - 1] + 2 * in[i] + in[i + 1]) >> 2;
}

KERNEL void threshold(int16_t *samples, int16_t limit, int n) {
  for (int i = 0; i < n; i++) samples[i] = samples[i] > limit ? limit : samples[i] + 1;
}

KERNEL int32_t energy(const int16_t *samples, int n) {
  int32_t sum = 0;
  for (int i = 0; i < n; i++) sum += (samples[i] * samples[i]) >> 8;
  return sum;
}

KERNEL int32_t peak(const int32_t *values, int n) {
  int32_t most = INT32_MIN;
  for (int i = 0; i < n; i++)
    if (values[i] > most) most = values[i];
  return most;
}

KERNEL void add_outer_product(double matrix[SIDE][SIDE], const double *column, const double *row) {
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) matrix[i][j] += column[i] * row[j];
}

static float left[LEN], right[LEN], mixed[LEN];
static uint8_t pixels[2][LEN];
static int16_t samples[LEN];
static int32_t values[LEN];
static double matrix[SIDE][SIDE], column[SIDE], row[SIDE];

int main(void) {
  uint32_t state = 1, checksum = 0;
  for (int i = 0; i < LEN; i++) {
    state = state * 1664525 + 1013904223;
    left[i] = state >> 24, right[i] = state >> 20 & 15;
    pixels[0][i] = state >> 16, samples[i] = state >> 22, values[i] = state >> 3;
    column[i % SIDE] = state >> 29, row[i % SIDE] = state >> 27 & 3;
  }
  for (int round = 0; round < 60000; round++) {
    mix(mixed, left, right, (round & 3) * 0.25f, LEN);
    blur(pixels[~round & 1], pixels[round & 1], LEN);
    threshold(samples, 300 + round % 700, LEN);
    add_outer_product(matrix, column, row);
    checksum = checksum * 31 + energy(samples, LEN) + peak(values, LEN - round % 64) + (uint32_t)mixed[round % LEN];
  }
  printf("%u %d %.0f\n", checksum, pixels[0][LEN / 2], matrix[7][9]);
}
