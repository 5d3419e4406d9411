/* Regular expressions. PHP's cache of compiled patterns may drop one at any time, so it is asked on each match. */

#include "php.h"

#include "ext/pcre/php_pcre.h"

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
