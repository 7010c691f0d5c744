flamewright_test(advise_test LINKS fw_advise)
