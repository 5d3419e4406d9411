/* Classes. */

#include "php.h"

#include "ext/date/php_date.h"
#include "ext/standard/basic_functions.h"
#include "zend_enum.h"
#include "zend_interfaces.h"

zend_class_entry *larder_load_class(zend_string *name)
{
	BG(serialize_lock)++;
	zend_class_entry *class = zend_lookup_class(name);
	BG(serialize_lock)--;
	return class;
}

/* Whether serializing an instance only reads its properties, and unserializing only writes them and calls __wakeup. */
bool larder_class_is_plain(zend_class_entry *class)
{
	const uint32_t special = ZEND_ACC_NOT_SERIALIZABLE | ZEND_ACC_ENUM | ZEND_ACC_INTERFACE | ZEND_ACC_TRAIT
		| ZEND_ACC_IMPLICIT_ABSTRACT_CLASS | ZEND_ACC_EXPLICIT_ABSTRACT_CLASS;
	return !(class->ce_flags & special) && !class->create_object && !class->serialize && !class->__serialize
		&& !class->__unserialize && !zend_hash_exists(&class->function_table, ZSTR_KNOWN(ZEND_STR_SLEEP));
}

zend_function *larder_wakeup_method(zend_class_entry *class)
{
	return zend_hash_find_ptr(&class->function_table, ZSTR_KNOWN(ZEND_STR_WAKEUP));
}

void larder_wake(zend_object *object)
{
	BG(serialize_lock)++;
	zend_call_known_instance_method_with_0_params(larder_wakeup_method(object->ce), object, NULL);
	BG(serialize_lock)--;
}

/* Whether unserialize() would add this property to an instance without a word. */
bool larder_allows_dynamic_property(zend_class_entry *class, zend_string *name)
{
#if PHP_VERSION_ID >= 80200
	if (!(class->ce_flags & ZEND_ACC_ALLOW_DYNAMIC_PROPERTIES)) {
		return false;
	}
#endif
	bool mangled = ZSTR_LEN(name) > 0 && ZSTR_VAL(name)[0] == '\0';
	return !mangled && !(class->ce_flags & ZEND_ACC_NO_DYNAMIC_PROPERTIES)
		&& !zend_hash_exists(&class->properties_info, name);
}

zend_object *larder_enum_case(zend_class_entry *class, zend_string *name)
{
	zend_class_constant *constant = zend_hash_find_ptr(CE_CONSTANTS_TABLE(class), name);
	if (!constant || !(ZEND_CLASS_CONST_FLAGS(constant) & ZEND_CLASS_CONST_IS_CASE)
		|| zval_update_constant_ex(&constant->value, constant->ce) == FAILURE) {
		return NULL;
	}
	return Z_OBJ(constant->value);
}

bool larder_instant(zend_object *object, zend_long *seconds, uint32_t *microseconds)
{
	if (!instanceof_function(object->ce, php_date_get_interface_ce())) {
		return false;
	}
	zend_class_entry *base = php_date_get_date_ce();
	zval timestamp;
	zend_call_method_with_0_params(object, instanceof_function(object->ce, base) ? base : php_date_get_immutable_ce(),
		NULL, "gettimestamp", &timestamp);
	if (Z_TYPE(timestamp) != IS_LONG) {
		return false;
	}
	*seconds = Z_LVAL(timestamp);
	*microseconds = php_date_obj_from_obj(object)->time->us;
	return true;
}

zend_class_entry *larder_register_class(const char *name, const zend_function_entry *methods, zend_class_entry *parent)
{
	zend_class_entry class;
	INIT_CLASS_ENTRY_EX(class, name, strlen(name), methods);
	return zend_register_internal_class_ex(&class, parent);
}

/* PHP's own comparison looks at properties, and so finds all objects equal whose state is kept elsewhere. */
int larder_compare_by_identity(zval *left, zval *right)
{
	if (Z_TYPE_P(left) != Z_TYPE_P(right)) {
		return zend_std_compare_objects(left, right);
	}
	return Z_OBJ_P(left) == Z_OBJ_P(right) ? 0 : ZEND_UNCOMPARABLE;
}
