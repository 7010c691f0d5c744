flamewright_test(console_test LINKS fw_console)
