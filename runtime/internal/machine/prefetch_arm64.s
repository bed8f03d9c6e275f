#include "textflag.h"

TEXT ·prefetch(SB), NOSPLIT, $0-32
	MOVD table+0(FP), R0
	MOVD stride+8(FP), R1
	MOVD rows+16(FP), R2
	MOVD count+24(FP), R3

loop:
	MOVW.P 4(R2), R4
	MADD R1, R0, R4, R4
	PRFM (R4), PLDL2KEEP
	SUBS $1, R3
	BNE loop
	RET
