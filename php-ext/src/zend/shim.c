/* The parts of PHP's API that exist only as macros, or that differ between its versions. Declared in sys.rs. */

#include "php.h"

#include "SAPI.h"
#include "ext/date/php_date.h"
#include "ext/pcre/php_pcre.h"
#include "ext/standard/basic_functions.h"
#include "ext/standard/file.h"
#include "ext/standard/php_var.h"
#include "zend_enum.h"
#include "zend_interfaces.h"
#include "zend_smart_str.h"

/* Memory. Some builds of PHP do not end the request at memory_limit: they note the error for the VM to raise, and kill
 * the process if it goes on allocating. Elsewhere these two report nothing, since emalloc() does not return. */

const int *larder_memory_state(void)
{
#ifdef ZEND_HAS_OOM
	_Static_assert(ZEND_OOM_STATE_PENDING == 1 && sizeof(zend_oom_state) == sizeof(int), "see memory.rs");
	return (const int *) &EG(delayed_oom).state;
#else
	static const int never = 0;
	return &never;
#endif
}

void larder_foresee_allocation(size_t size)
{
#ifdef ZEND_HAS_OOM
	if (zend_memory_usage(true) + size > (size_t) PG(memory_limit)) {
		void *probe = femalloc(size, true);
		if (probe) {
			efree(probe);
		}
	}
#endif
}

/* A constant size goes straight to its free list. */
HashTable *larder_allocate_table(void)
{
	return emalloc(sizeof(HashTable));
}

void *larder_allocate_smallest_entries(void)
{
	return emalloc(HT_SIZE_EX(HT_MIN_SIZE, HT_SIZE_TO_MASK(HT_MIN_SIZE)));
}

/* Arguments. Each coerces as PHP's own functions do, or throws and returns false. */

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

/* Running PHP code. */

void larder_call(zval *callable, zval *argument, zval *result)
{
	call_user_function(NULL, NULL, callable, result, argument != NULL, argument);
	if (Z_ISREF_P(result)) {
		zend_unwrap_reference(result);
	}
}

zend_object_iterator *larder_open_iterator(zval *traversable)
{
	zend_class_entry *class = Z_OBJCE_P(traversable);
	zend_object_iterator *iterator = class->get_iterator(class, traversable, false);
	if (iterator) {
		iterator->index = 0;
	}
	return iterator;
}

/* Copies the first or next pair. At the end, or after an exception, it leaves one of them undefined. */
void larder_advance_iterator(zend_object_iterator *iterator, zval *key, zval *value)
{
	const zend_object_iterator_funcs *funcs = iterator->funcs;
	if (iterator->index > 0) {
		funcs->move_forward(iterator);
	} else if (funcs->rewind) {
		funcs->rewind(iterator);
	}
	bool valid = !EG(exception) && funcs->valid(iterator) == SUCCESS && !EG(exception);
	zval *current = valid ? funcs->get_current_data(iterator) : NULL;
	if (!current || EG(exception)) {
		return;
	}
	ZVAL_COPY_DEREF(value, current);
	ZVAL_LONG(key, iterator->index++);
	if (funcs->get_current_key) {
		funcs->get_current_key(iterator, key);
	}
	if (Z_ISREF_P(key)) {
		zend_unwrap_reference(key);
	}
}

/* Does what the VM does between two instructions: time limits and signal handlers. */
void larder_handle_interrupts(void)
{
#if PHP_VERSION_ID >= 80200
	bool interrupted = zend_atomic_bool_exchange_ex(&EG(vm_interrupt), false);
	bool timed_out = zend_atomic_bool_load_ex(&EG(timed_out));
#else
	bool interrupted = __atomic_exchange_n(&EG(vm_interrupt), false, __ATOMIC_SEQ_CST);
	bool timed_out = EG(timed_out);
#endif
	if (timed_out) {
		zend_timeout();
	}
	if (interrupted && zend_interrupt_function) {
		zend_interrupt_function(EG(current_execute_data));
	}
}

/* Also changes a setting that php_admin_value has closed to scripts. */
void larder_set_ini(zend_string *name, zend_string *value)
{
	zend_alter_ini_entry_ex(name, value, ZEND_INI_USER, ZEND_INI_STAGE_RUNTIME, true);
}

/* The serializer. The lock keeps a call made inside Serializable::serialize() out of the outer call's numbering. */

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
	return parsed;
}

/* Classes. */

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

/* Regular expressions. PHP's cache of compiled patterns may drop one at any time, so it is asked on each match. */

int larder_regex_match(zend_string *pattern, const unsigned char *subject, size_t length)
{
	pcre_cache_entry *compiled = pcre_get_compiled_regex_cache(pattern);
	if (!compiled) {
		return -1;
	}
	pcre2_code *code = php_pcre_pce_re(compiled);
	pcre2_match_data *data = php_pcre_create_match_data(0, code);
	if (!data) {
		return -1;
	}
	int result = pcre2_match(code, subject, length, 0, 0, data, php_pcre_mctx());
	php_pcre_free_match_data(data);
	return result >= 0;
}

/* Images. */

_Static_assert(GC_NOT_COLLECTABLE == 1 << 4 && IS_STR_VALID_UTF8 == 1 << 9 && HASH_FLAG_UNINITIALIZED == 1 << 3
	&& GC_FLAGS_SHIFT == 0 && IS_STR_INTERNED == GC_IMMUTABLE && IS_ARRAY_IMMUTABLE == GC_IMMUTABLE, "see image.rs");

static void forget_table(HashTable **table)
{
	if (*table) {
		zend_hash_destroy(*table);
		efree(*table);
		*table = NULL;
	}
}

/* PHP destroys these two tables after every extension's last hook, and their keys may be an image's strings. */
void larder_forget_stream_names(void)
{
	forget_table(&FG(stream_wrappers));
	forget_table(&FG(stream_filters));
}

bool larder_is_preloading(void)
{
	return CG(compiler_options) & ZEND_COMPILE_PRELOAD;
}
