#include <string.h>

#define SIZE 8192

static unsigned char flags[SIZE];

static int sieve(void) {
  int count = 0;
  memset(flags, 1, SIZE);
  for (int i = 2; i < SIZE; i++) {
    if (flags[i]) {
      for (int k = i + i; k < SIZE; k += i) flags[k] = 0;
      count++;
    }
  }
  return count;
}

int run(void) {
  int total = 0;
  for (int round = 0; round < 5; round++) total += sieve();
  return total;
}
