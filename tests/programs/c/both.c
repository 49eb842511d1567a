#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "left.h"

int64_t apply(int64_t (*function)(void)) { return function(); }

static void at_exit(void) { printf("%" PRId64 " at exit\n", left_one()); }

static void at_thread_end(void *unused) { printf("%" PRId64 " as a thread ends\n", left_one()); }

static void *elsewhere(void *key) {
  pthread_setspecific(*(pthread_key_t *)key, key);
  left_one();
  return NULL;
}

int main(void) {
  printf("%" PRId64 "\n", left_through_right());
  printf("%" PRId64 "\n", left_called_back());
  pthread_key_t key;
  pthread_key_create(&key, at_thread_end);
  pthread_t thread;
  pthread_create(&thread, NULL, elsewhere, &key);
  pthread_join(thread, NULL);
  atexit(at_exit);
}
