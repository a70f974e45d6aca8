; RUN: false | true
