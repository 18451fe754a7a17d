#include "harness.h"

TEST(tuple_keeps_each_type_and_its_own_copy_of_a_string) {
    char text[] = "before";
    cco_values *tuple = cco_tuple("ildssp", -1, INT64_MAX, 0.5, text, NULL, text);
    text[0] = 0;
    int integer;
    int64_t wide;
    double real;
    const char *copy;
    const char *none = text;
    void *pointer;
    CHECK_OK(cco_unpack(tuple, "ildssp", &integer, &wide, &real, &copy, &none, &pointer));
    CHECK(integer == -1 && wide == INT64_MAX && real == 0.5 && !none && pointer == text);
    CHECK_CONTAINS(copy, "before");
    cco_tuple_free(tuple);
}

TEST(unpacking_skips_ignores_and_zeroes) {
    cco_values *tuple = cco_tuple("ii", 1, 2);
    int number = 0;
    double missing = 1;
    CHECK_OK(cco_unpack(tuple, "i", &number));
    CHECK_EQUAL(number, 1);
    CHECK_OK(cco_unpack(tuple, "iid", NULL, &number, &missing));
    CHECK(number == 2 && missing == 0);
    cco_tuple_free(tuple);
}

TEST(wrong_type_or_letter_stores_nothing) {
    cco_values *tuple = cco_tuple("ii", 1, 2);
    int first = 0;
    int64_t second = 0;
    CHECK_STATUS(cco_unpack(tuple, "il", &first, &second), CCO_TYPE_MISMATCH);
    CHECK_STATUS(cco_unpack(tuple, "ix", &first, &second), CCO_MISUSE);
    CHECK(first == 0 && second == 0);
    cco_tuple_free(tuple);
    CHECK(!cco_tuple("x", 1));
}
