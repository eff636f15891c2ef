apiVersion: v2
name: components
description: Thirty objects, about as many as a chart of middling size renders
version: 1.0.0
