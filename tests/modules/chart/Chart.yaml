apiVersion: v2
name: traps
description: The habits of real charts that an import or an override could get wrong
version: 1.0.0
