flamewright_test(capture_test LINKS fw_capture)
