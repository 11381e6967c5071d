// Command share runs another command with the URL of one test server in its environment. The test
// binaries that it starts then share that server and its templates, where each would start its own.
package main

import (
	"context"
	"log"
	"os"
	"os/exec"

	"github.com/booking/booking/internal/pgserver"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: share COMMAND...")
	}
	server, err := pgserver.Find(context.Background(), pgserver.EnvURL) // which goes away with this process
	if err != nil {
		log.Fatal(err)
	}
	command := exec.Command(os.Args[1], os.Args[2:]...)
	command.Env = append(os.Environ(), pgserver.EnvURL+"="+server.URL)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		log.Fatal(err)
	}
}
