apiVersion: v2
name: traps
description: What real charts do that goes wrong in other tools
version: 0.1.0
