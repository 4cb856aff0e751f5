#pragma once

/* Every thread and every link has operands of its own, so that nothing can be shared or hoisted. */
#define DEFINE_CHAIN(name, links, State, Operand, operation)                                      \
    extern "C" __global__ void name##_x##links(State *states, const Operand *operands)            \
    {                                                                                             \
        State state = states[threadIdx.x];                                                        \
        operands += 3 * threadIdx.x;                                                              \
        _Pragma("unroll") for (int i = 0; i < links; i++) operation(state, Operand(operands[i])); \
        states[threadIdx.x] = state;                                                              \
    }

/* Defines the kernels <name>_x1 and <name>_x3. */
#define DEFINE_CHAINS(name, ...)       \
    DEFINE_CHAIN(name, 1, __VA_ARGS__) \
    DEFINE_CHAIN(name, 3, __VA_ARGS__)
