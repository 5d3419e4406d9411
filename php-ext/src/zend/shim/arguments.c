/* Arguments. Each coerces as PHP's own functions do, or throws and returns false. */

#include "php.h"

static bool expected(bool parsed, zend_expected_type type, zval *arg, uint32_t number)
{
	if (!parsed) {
		zend_wrong_parameter_type_error(number, type, arg);
	}
	return parsed;
}

bool larder_coerce_string(zval *arg, uint32_t number)
{
	zend_string *string;
	return expected(zend_parse_arg_str(arg, &string, false, number), Z_EXPECTED_STRING, arg, number);
}

bool larder_coerce_number_or_null(zval *arg, uint32_t number)
{
	zval *parsed;
	return expected(zend_parse_arg_number(arg, &parsed, true, number), Z_EXPECTED_NUMBER_OR_NULL, arg, number);
}

bool larder_parse_long(zval *arg, uint32_t number, zend_long *result)
{
	bool is_null;
	return expected(zend_parse_arg_long(arg, result, &is_null, false, number), Z_EXPECTED_LONG, arg, number);
}

bool larder_parse_double(zval *arg, uint32_t number, double *result)
{
	bool is_null;
	return expected(zend_parse_arg_double(arg, result, &is_null, false, number), Z_EXPECTED_DOUBLE, arg, number);
}

bool larder_parse_bool(zval *arg, uint32_t number, bool *result)
{
	bool is_null;
	return expected(zend_parse_arg_bool(arg, result, &is_null, false, number), Z_EXPECTED_BOOL, arg, number);
}

bool larder_expect_array(zval *arg, uint32_t number)
{
	return expected(Z_TYPE_P(arg) == IS_ARRAY, Z_EXPECTED_ARRAY, arg, number);
}

bool larder_expect_callable(zval *arg, uint32_t number)
{
	char *error = NULL;
	bool callable = zend_is_callable_ex(arg, NULL, 0, NULL, NULL, &error);
	if (!callable) {
		zend_argument_type_error(number, "must be a valid callback, %s", error);
	}
	if (error) {
		efree(error);
	}
	return callable;
}

bool larder_expect_iterable(zval *arg, uint32_t number)
{
	return expected(zend_is_iterable(arg), Z_EXPECTED_ITERABLE, arg, number);
}

bool larder_expect_no_extra_names(zend_execute_data *frame)
{
	if (ZEND_CALL_INFO(frame) & ZEND_CALL_HAS_EXTRA_NAMED_PARAMS) {
		zend_unexpected_extra_named_error();
		return false;
	}
	return true;
}

void larder_assign_bool(zval *reference, bool value)
{
	ZEND_TRY_ASSIGN_REF_BOOL(reference, value);
}
