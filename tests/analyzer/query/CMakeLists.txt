flamewright_test(query_test LINKS fw_query)
