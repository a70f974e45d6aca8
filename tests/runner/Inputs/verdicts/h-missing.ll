; RUN: not no-such-program
