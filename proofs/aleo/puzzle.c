#include "proofs/aleo/puzzle.h"
