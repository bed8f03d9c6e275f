tables:
	a: 1
