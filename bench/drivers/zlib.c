/* Packs and unpacks a table of numbers at three levels. */
#include <stdio.h>
#include <string.h>
#include "zlib.h"

enum { SIZE = 4 << 20 };
static unsigned char table[SIZE + 64], packed[SIZE], unpacked[SIZE];

int main(void) {
  for (unsigned at = 0, row = 0; at < SIZE; row++) at += sprintf((char *)table + at, "%u,%u,%x\n", row, row * row % 8191, row / 40);
  for (int level = 1; level <= 7; level += 3) {
    uLongf packed_size = SIZE, unpacked_size = SIZE;
    if (compress2(packed, &packed_size, table, SIZE, level) || uncompress(unpacked, &unpacked_size, packed, packed_size)) return 1;
    printf("%lu %lx %d\n", packed_size, crc32(0, packed, packed_size), memcmp(table, unpacked, SIZE));
  }
}
