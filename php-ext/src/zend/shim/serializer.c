/* The serializer. Each call numbers its objects by itself, even inside a hook of another call. PHP's lock would do that
 * too, but it would also part a Serializable's own serialize() from our numbering, and a cycle would then never end. */

#include "php.h"

#include "ext/standard/basic_functions.h"
#include "ext/standard/php_var.h"
#include "zend_fibers.h"
#include "zend_smart_str.h"

/* What PHP keeps about the calls of its serializer that are under way. */
typedef struct {
	unsigned lock;
	__typeof__(BG(serialize)) writing;
	__typeof__(BG(unserialize)) reading;
} outer_calls;

static bool any_in(outer_calls outer)
{
	return outer.lock || outer.writing.level || outer.reading.level;
}

static void put_in_place(outer_calls outer)
{
	BG(serialize_lock) = outer.lock;
	BG(serialize) = outer.writing;
	BG(unserialize) = outer.reading;
}

static outer_calls set_aside(void)
{
	outer_calls outer = {BG(serialize_lock), BG(serialize), BG(unserialize)};
	if (any_in(outer)) {
		/* They may be another fiber's, which must not resume without them. */
		zend_fiber_switch_block();
		put_in_place((outer_calls) {0});
	}
	return outer;
}

static void bring_back(outer_calls outer)
{
	if (any_in(outer)) {
		put_in_place(outer);
		zend_fiber_switch_unblock();
	}
}

/* After a fatal error the session is still to be written, and must not carry on with our numbering. */
static void pass_on_fatal_error(outer_calls outer)
{
	put_in_place(outer);
	bring_back(outer);
	zend_bailout();
}

zend_string *larder_serialize(zval *value)
{
	smart_str text = {0};
	php_serialize_data_t state;
	outer_calls outer = set_aside();
	zend_try {
		PHP_VAR_SERIALIZE_INIT(state);
		php_var_serialize(&text, value, &state);
		PHP_VAR_SERIALIZE_DESTROY(state);
	} zend_catch {
		pass_on_fatal_error(outer);
	} zend_end_try();
	bring_back(outer);
	smart_str_0(&text);
	return text.s ? text.s : ZSTR_EMPTY_ALLOC();
}

bool larder_unserialize(const unsigned char *text, size_t length, zval *result)
{
	php_unserialize_data_t state;
	volatile bool parsed = false;
	outer_calls outer = set_aside();
	zend_try {
		PHP_VAR_UNSERIALIZE_INIT(state);
		parsed = php_var_unserialize(result, &text, text + length, &state);
		PHP_VAR_UNSERIALIZE_DESTROY(state);
	} zend_catch {
		pass_on_fatal_error(outer);
	} zend_end_try();
	bring_back(outer);
	if (Z_ISREF_P(result)) {
		zend_unwrap_reference(result);
	}
	/* It may be a cycle, and PHP drops a temporary without telling the collector. */
	if (Z_REFCOUNTED_P(result)) {
		gc_check_possible_root(Z_COUNTED_P(result));
	}
	return parsed;
}
