/* Running PHP code. */

#include "php.h"

#include "zend_interfaces.h"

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

size_t larder_fiber_stack_size(void)
{
	return EG(active_fiber) ? (size_t) EG(fiber_stack_size) : 0;
}

/* Also changes a setting that php_admin_value has closed to scripts. */
void larder_set_ini(zend_string *name, zend_string *value)
{
	zend_alter_ini_entry_ex(name, value, ZEND_INI_USER, ZEND_INI_STAGE_RUNTIME, true);
}

/* Puts a string that is never freed in the place of a setting's value, or of its original one. */
void larder_replace_ini(const char *name, size_t len, bool original, zend_string *lasting)
{
	zend_ini_entry *entry = zend_hash_str_find_ptr(EG(ini_directives), name, len);
	zend_string **place = original && entry->modified ? &entry->orig_value : &entry->value;
	if (entry->modified && entry->value == entry->orig_value) {
		entry->value = entry->orig_value = lasting;
		return;
	}
	zend_string_release(*place);
	*place = lasting;
}

zend_string *larder_lasting_string(const char *text, size_t len)
{
	zend_string *string = zend_string_init(text, len, true);
	zend_string_hash_val(string);
	GC_ADD_FLAGS(string, IS_STR_INTERNED);
	return string;
}
