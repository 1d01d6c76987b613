package lab

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// mongod finds the server, also where `make test` puts it. Only a machine that has no way to get it
// skips the test under `make test`.
func (l *Lab) mongod() string {
	l.t.Helper()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	for _, name := range []string{"mongod", filepath.Join(cache, "tandem-test/mongodb/bin/mongod")} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		l.t.Skip("neither mongod nor micromamba is installed")
	}
	missing(l.t, "mongod")
	return ""
}

// MongoDB starts a server that wants a login, and returns a client too. That is logged in as the
// administrator "lab", whose password is the same.
func (l *Lab) MongoDB() (*Database, *mongo.Client) {
	l.t.Helper()
	server, d := l.mongod(), l.newDatabase()
	l.serve(d, syscall.SIGKILL, func() *exec.Cmd {
		d.Socket = d.file(fmt.Sprintf("mongodb-%d.sock", d.Port))
		cmd := d.command(server, "--auth", "--dbpath", d.Dir, "--bind_ip", "127.0.0.1", "--port", fmt.Sprint(d.Port), "--unixSocketPrefix", d.Dir,
			"--wiredTigerCacheSizeGB", "0.25", "--setParameter", "diagnosticDataCollectionEnabled=false",
			"--tlsMode", "preferTLS", "--tlsCertificateKeyFile", d.file("tls.pem"), "--tlsCAFile", d.file("tls.pem"), "--tlsAllowConnectionsWithoutCertificates")
		// It runs as root too, and may be in root's home.
		cmd.SysProcAttr = nil
		return cmd
	}, func() bool { return strings.Contains(l.Read(d.file("log")), "Waiting for connections") })
	connect := func(o *options.ClientOptions) *mongo.Client {
		client, err := mongo.Connect(o.SetHosts([]string{fmt.Sprint("127.0.0.1:", d.Port)}).SetDirect(true).SetTLSConfig(&tls.Config{InsecureSkipVerify: true}))
		l.check(err)
		l.t.Cleanup(func() { _ = client.Disconnect(context.Background()) })
		return client
	}
	l.check(connect(options.Client()).Database("admin").RunCommand(l.t.Context(), bson.D{
		{Key: "createUser", Value: "lab"}, {Key: "pwd", Value: "lab"}, {Key: "roles", Value: bson.A{"root"}},
	}).Err())
	return d, connect(options.Client().SetAuth(options.Credential{Username: "lab", Password: "lab"}))
}
