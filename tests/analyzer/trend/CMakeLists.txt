flamewright_test(trend_test LINKS fw_trend)
