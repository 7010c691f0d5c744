flamewright_test(http_test LINKS fw_http http_parser)
