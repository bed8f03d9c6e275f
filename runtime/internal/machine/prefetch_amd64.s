#include "textflag.h"

TEXT ·prefetch(SB), NOSPLIT, $0-32
	MOVQ table+0(FP), DI
	MOVQ stride+8(FP), DX
	MOVQ rows+16(FP), SI
	MOVQ count+24(FP), CX

loop:
	MOVLQSX (SI), AX
	IMULQ DX, AX
	PREFETCHT0 (DI)(AX*1)
	ADDQ $4, SI
	DECQ CX
	JNZ loop
	RET
