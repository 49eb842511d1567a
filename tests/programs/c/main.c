#include <pthread.h>
#include <stdio.h>

#include "shapes.h"

double square_diagonal(int32_t side) { return diagonal(side, side); }

static void *elsewhere(void *unused) {
  double length = diagonal(5, 12);
  printf("%g after %d\n", length, diagonals_so_far());
  return unused;
}

int main(void) {
  setbuf(stdout, NULL);
  printf("%g\n", diagonal(3, 4));
  ask_main(1);
  pthread_t thread;
  pthread_create(&thread, NULL, elsewhere, NULL);
  pthread_join(thread, NULL);
  printf("%d\n", diagonals_so_far());
  ask_main(-1);
  puts("not reached");
}
