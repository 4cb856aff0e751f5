pragma circom 2.2.0;

bus Point() {
    signal x, y;
}

bus Segment(n) {
    Point() ends[2];
    signal weights[n];
}

// Every operator on each pair of values, and inputs of every shape. The last constraint fails for a tag of 13.
template Operators(pairs) {
    input signal tag;
    input signal values[pairs][2];
    input Segment(3) segments[2];
    input Point() origin;
    output signal results[pairs][25];
    output signal length;

    for (var i = 0; i < pairs; i++) {
        var a = values[i][0], b = values[i][1], divisor = b == 0 ? 1 : b, steps = 0;
        for (var rest = a & 1023; rest > 0; rest \= 3) steps++;
        var all[25] = [
            a + b, a - b, a * b, a / divisor, a \ divisor, a % divisor, a ** b, -a,
            a << b, a >> b, a & b, a | b, a ^ b, ~a,
            a < b, a <= b, a > b, a >= b, a == b, a != b, a && b, a || b, !a, a ? b : 7, steps
        ];
        for (var k = 0; k < 25; k++) results[i][k] <-- all[k];
    }

    var sum = 0;
    for (var i = 0; i < 2; i++) {
        for (var k = 0; k < 3; k++) sum += (5 * i + k + 1) * segments[i].weights[k];
        for (var k = 0; k < 2; k++) sum += (7 * i + k + 20) * (segments[i].ends[k].x + 3 * segments[i].ends[k].y);
    }
    log("sum", sum, tag);
    length <== (sum - origin.x) * (sum - origin.y);
    assert(tag != 13);
}

component main {public [origin]} = Operators(144);
