flamewright_test(diff_test LINKS fw_diff)
