/* The serializer. The lock keeps a call made inside Serializable::serialize() out of the outer call's numbering. */

#include "php.h"

#include "ext/standard/basic_functions.h"
#include "ext/standard/php_var.h"
#include "zend_smart_str.h"

zend_string *larder_serialize(zval *value)
{
	smart_str text = {0};
	php_serialize_data_t state;
	BG(serialize_lock)++;
	PHP_VAR_SERIALIZE_INIT(state);
	php_var_serialize(&text, value, &state);
	PHP_VAR_SERIALIZE_DESTROY(state);
	BG(serialize_lock)--;
	smart_str_0(&text);
	return text.s ? text.s : ZSTR_EMPTY_ALLOC();
}

bool larder_unserialize(const unsigned char *text, size_t length, zval *result)
{
	php_unserialize_data_t state;
	BG(serialize_lock)++;
	PHP_VAR_UNSERIALIZE_INIT(state);
	bool parsed = php_var_unserialize(result, &text, text + length, &state);
	PHP_VAR_UNSERIALIZE_DESTROY(state);
	BG(serialize_lock)--;
	if (Z_ISREF_P(result)) {
		zend_unwrap_reference(result);
	}
	/* It may be a cycle, and PHP drops a temporary without telling the collector. */
	if (Z_REFCOUNTED_P(result)) {
		gc_check_possible_root(Z_COUNTED_P(result));
	}
	return parsed;
}
