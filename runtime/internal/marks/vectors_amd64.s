#include "textflag.h"

// SPREAD fills a vector with the low byte of AX.
#define SPREAD(x, y) VMOVD AX, x; VPBROADCASTB x, y

// MARK sets a register to the bits of 32 bytes. A byte is in the range if, less first, it is its own minimum with more.
#define MARK(offset, to) \
	VMOVDQU offset(SI), Y4; VPCMPEQB Y0, Y4, Y5; VPCMPEQB Y1, Y4, Y6; \
	VPSUBB Y2, Y4, Y4; VPMINUB Y3, Y4, Y7; VPCMPEQB Y7, Y4, Y4; \
	VPOR Y5, Y6, Y5; VPOR Y5, Y4, Y4; VPMOVMSKB Y4, to

TEXT ·findWithVectors(SB), NOSPLIT, $0-28
	MOVQ words+0(FP), DI
	MOVQ text+8(FP), SI
	MOVQ count+16(FP), CX
	MOVBLZX one+24(FP), AX
	SPREAD(X0, Y0)
	MOVBLZX other+25(FP), AX
	SPREAD(X1, Y1)
	MOVBLZX first+26(FP), AX
	SPREAD(X2, Y2)
	MOVBLZX more+27(FP), AX
	SPREAD(X3, Y3)

loop:
	MARK(0, AX)
	MARK(32, BX)
	MOVL AX, (DI)
	MOVL BX, 4(DI)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ loop
	VZEROUPPER
	RET
