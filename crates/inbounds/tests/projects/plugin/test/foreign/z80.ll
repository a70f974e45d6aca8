; RUN: false
