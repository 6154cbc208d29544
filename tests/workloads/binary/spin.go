package main

var sink int

//go:noinline
func spin(rounds int) {
	for i := 0; i < rounds; i++ {
		println(sink) // line: spin
	}
}

func main() {
	spin(3)
}
