// Gives every operator both operands in each form that circom's library keeps numbers in.
// forms.wasm is from circom 2.2.3: circom forms.circom --wasm --O1
pragma circom 2.2.0;

bus Pair() {
    signal a;
    signal b;
}

function apply(operator, a, b) {
    if (operator == 0) return a + b;
    if (operator == 1) return a - b;
    if (operator == 2) return a * b;
    if (operator == 3) return a / b;
    if (operator == 4) return a ** b;
    if ((operator == 5 || operator == 6) && b == 0) return 0;
    if (operator == 5) return a \ b;
    if (operator == 6) return a % b;
    if (operator == 7) return a << b;
    if (operator == 8) return a >> b;
    if (operator == 9) return a & b;
    if (operator == 10) return a | b;
    if (operator == 11) return a ^ b;
    if (operator == 12) return a < b;
    if (operator == 13) return a <= b;
    if (operator == 14) return a > b;
    if (operator == 15) return a >= b;
    if (operator == 16) return a == b;
    if (operator == 17) return a != b;
    if (operator == 18) return a && b;
    if (operator == 19) return a || b;
    if (operator == 20) return ~a;
    if (operator == 21) return -a;
    if (operator == 22) return !a;
    var table[12] = [7, 11, 7, 2 ** 100, 0, -1, 13, 7, 17, 19, 2 ** 200, 23];
    return table[a % 12];
}

// As it came, short with a Montgomery form beside it, long, and long in Montgomery form. `long` is 2^31 or more.
function form(which, value, long) {
    if (which == 0) return value;
    if (which == 1) {
        var ignored = value * long;
        return value;
    }
    if (which == 2) return value + long - long;
    return value + 2 ** 200 - 2 ** 200;
}

template Divide() {
    signal input divisor;
    signal output quotient;
    log("the divisor is", divisor);
    assert(divisor != 7);
    quotient <-- 100 \ divisor;
}

template Forms() {
    input Pair() pair;
    signal input long;
    signal input divisor;
    signal output results[4][4][24];
    for (var i = 0; i < 4; i++)
        for (var j = 0; j < 4; j++)
            for (var operator = 0; operator < 24; operator++)
                results[i][j][operator] <-- apply(operator, form(i, pair.a, long), form(j, pair.b, long));
    component divide = Divide();
    divide.divisor <== divisor;
}

component main {public [divisor]} = Forms();
