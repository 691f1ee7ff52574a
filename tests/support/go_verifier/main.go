// Checks checkpoints and proofs, read as JSON from standard input, with Go's own verifier.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type evidence struct {
	Vkey        string
	Old         string
	Consistency tlog.TreeProof
	Inclusion   struct {
		Index      int64
		Leaf       []byte
		Proof      tlog.RecordProof
		Checkpoint string
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func open(text string, verifier note.Verifier) (int64, tlog.Hash) {
	lines := strings.Split(must(note.Open([]byte(text), note.VerifierList(verifier))).Text, "\n")
	return must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))
}

func main() {
	var given evidence
	check(json.NewDecoder(os.Stdin).Decode(&given))
	verifier, inclusion := must(note.NewVerifier(given.Vkey)), given.Inclusion
	oldSize, oldRoot := open(given.Old, verifier)
	size, root := open(inclusion.Checkpoint, verifier)
	check(tlog.CheckTree(given.Consistency, size, root, oldSize, oldRoot))
	leaf := tlog.RecordHash(inclusion.Leaf)
	check(tlog.CheckRecord(inclusion.Proof, size, root, inclusion.Index, leaf))
}
