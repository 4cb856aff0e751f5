package api

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/url"
)

// A Circuit is a key that the pool has under a name.
type Circuit struct {
	client       *Client
	name, sha256 string
	key          Body

	sending chan struct{} // held while the key is sent again, so that jobs which all miss it send one copy
}

// Register uploads the key unless the pool has it. Without a name it takes any of the client's circuits that has
// the key, or else makes a name of the proof system's and the key's hash.
func (c *Client) Register(ctx context.Context, system, name string, key Body) (*Circuit, error) {
	hash := sha256.New()
	if err := key(hash); err != nil {
		return nil, err
	}
	k := &Circuit{client: c, name: name, sha256: hex.EncodeToString(hash.Sum(nil)), key: key,
		sending: make(chan struct{}, 1)}
	if name == "" {
		var found struct{ Circuits []struct{ Name string } }
		if err := c.call(ctx, &found, request{method: "GET", path: "/v1/circuits?limit=1&sha256=" + k.sha256}); err != nil {
			return nil, err
		}
		k.name = system + "-" + k.sha256[:16]
		if len(found.Circuits) > 0 {
			k.name = found.Circuits[0].Name
		}
	}
	return k, k.supply(ctx)
}

// supply makes the name stand for a good copy of the key. It never replaces another key.
func (k *Circuit) supply(ctx context.Context) error {
	select {
	case k.sending <- struct{}{}:
		defer func() { <-k.sending }()
	case <-ctx.Done():
		return ctx.Err()
	}
	var reply struct{ Missing string }
	path := "/v1/circuits/" + url.PathEscape(k.name)
	err := k.client.call(ctx, &reply, request{method: "PUT", path: path, isJSON: true, body: func(w io.Writer) error {
		_, err := fmt.Fprintf(w, `{"sha256":%q}`, k.sha256)
		return err
	}})
	if !hasCode(err, "unknown_key") && reply.Missing != "key" {
		return err
	}
	k.client.Log("uploading the key of the circuit %s", k.name)
	return k.client.call(ctx, &reply, request{method: "PUT", path: path + "?sha256=" + k.sha256, body: k.key})
}
