/* Undoes names.tmpl.h. No include guard, on purpose. */
#undef FQ
#undef FQ_T
#undef FR
#undef FR_T
#undef FQ2
#undef FQ2_T
#undef FQ6
#undef FQ6_T
#undef FQ12
#undef FQ12_T
#undef G1
#undef G1_T
#undef G2
#undef G2_T
#undef CURVE
#undef ZK_C
