#include "count.h"

#include <ctype.h>

int count_words(const char *text) {
  int count = 0;
  for (int in_word = 0; *text; text++) {
    int is_letter = !isspace((unsigned char)*text);
    count += is_letter && !in_word;
    in_word = is_letter;
  }
  return count;
}
