CFLAGS = -O2 -g -Wall -Werror -MMD -MP

words: main.o libcount.a
	$(CC) $(CFLAGS) -o $@ $^

libcount.a: count.o
	$(AR) rcs $@ $^

check: words
	test "$$(./words 'one two  three' '' four)" = "4 words"

.PHONY: check
-include main.d count.d
