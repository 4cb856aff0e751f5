/* What the tests pass to zkrig. */
#pragma once

#include <stddef.h>

/* A list of strings that ends in NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NO_WORDS ((const char *const[]){NULL})

/* The pool's address in a real Testnet3 share, and the same with its last character mistyped. */
#define ADDRESS "aleo1y2vft8fz8uaardpgvw77fcvv7u6yn2l8e98zwte0cxcsaytvv5yqe424z9"
#define MISTYPED_ADDRESS "aleo1y2vft8fz8uaardpgvw77fcvv7u6yn2l8e98zwte0cxcsaytvv5yqe424z8"

#define SECRET "hunter2"
