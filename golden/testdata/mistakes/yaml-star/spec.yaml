select: [*]
