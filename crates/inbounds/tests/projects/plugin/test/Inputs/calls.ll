declare void @g()

define void @f() {
  call void @g()
  call void @g()
  ret void
}
