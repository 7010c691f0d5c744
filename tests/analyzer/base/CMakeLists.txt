flamewright_test(base_test LINKS fw_base)
