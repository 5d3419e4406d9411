/* Images. */

#include "php.h"

#include "ext/standard/file.h"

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
