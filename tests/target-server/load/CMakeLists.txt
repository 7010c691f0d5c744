flamewright_test(load_test LINKS fw_load)
