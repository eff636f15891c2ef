memoryMegabytes: 64
