// Package api is a client of the pool's HTTP API, which docs/openapi.yaml describes. It knows no proof system.
package api

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// Settings are those of pool.Options, with its defaults applied.
type Settings struct {
	URL, Token, Fingerprint string
	AllowCleartext          bool
	Patience                time.Duration
	Log                     func(format string, arguments ...any)
}

// A Client may be used from many goroutines at once.
type Client struct {
	Settings
	transport   *http.Transport // by itself it follows no redirect, and with no Proxy it ignores the variables
	hasAnswered atomic.Bool
}

// NewClient connects to nothing yet.
func NewClient(settings Settings) (*Client, error) {
	pin, err := parseFingerprint(settings.Fingerprint)
	if err = cmp.Or(err, checkURL(settings), checkToken(settings.Token)); err != nil {
		return nil, err
	}
	settings.URL = strings.TrimRight(settings.URL, "/")
	return &Client{Settings: settings, transport: &http.Transport{
		DialContext:           (&net.Dialer{Timeout: firstContact}).DialContext,
		TLSClientConfig:       trusting(pin),
		TLSHandshakeTimeout:   firstContact,
		ExpectContinueTimeout: time.Second,
		IdleConnTimeout:       30 * time.Second,
		MaxIdleConnsPerHost:   64,
	}}, nil
}

// Close drops the idle connections.
func (c *Client) Close() {
	c.transport.CloseIdleConnections()
}

func checkURL(settings Settings) error {
	if strings.Contains(settings.URL, "@") { // not repeated, since it may hold a password
		return errors.New(`the pool's URL holds a login before "@": give the token as Token`)
	}
	parsed, err := url.Parse(settings.URL)
	switch {
	case err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" ||
		strings.ContainsAny(settings.URL, "?# "):
		shown, _, _ := strings.Cut(settings.URL, "?")
		return fmt.Errorf("the pool's URL is %q, expected http://HOST:PORT or https://HOST:PORT", shown)
	case parsed.Scheme == "https":
		return nil
	case settings.Fingerprint != "":
		return errors.New("there is a fingerprint, but the pool's URL has no TLS: write https://")
	case settings.AllowCleartext || strings.EqualFold(parsed.Hostname(), "localhost") ||
		net.ParseIP(parsed.Hostname()).IsLoopback():
		return nil
	}
	return fmt.Errorf("%s would carry the witness and the token unencrypted: write https://, or set AllowCleartext",
		settings.URL)
}

func checkToken(token string) error {
	if at := strings.IndexFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }); at >= 0 {
		return fmt.Errorf("byte %d of the token is not allowed: expected printable ASCII with no spaces", at+1)
	}
	return nil
}

func parseFingerprint(text string) ([]byte, error) {
	if text == "" {
		return nil, nil
	}
	pin, err := hex.DecodeString(strings.ReplaceAll(text, ":", ""))
	if err != nil || len(pin) != sha256.Size {
		return nil, fmt.Errorf("the fingerprint is %q, expected the 64 hex digits of a certificate's SHA-256", text)
	}
	return pin, nil
}

type wrongPin struct{ found, pinned []byte }

func (w wrongPin) Error() string {
	return fmt.Sprintf("its certificate has the fingerprint %x, but %x is pinned", w.found, w.pinned)
}

// trusting takes the pinned certificate and no other, or without a pin what the system's roots vouch for.
func trusting(pin []byte) *tls.Config {
	if pin == nil {
		return &tls.Config{}
	}
	return &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		if found := sha256.Sum256(state.PeerCertificates[0].Raw); !bytes.Equal(found[:], pin) {
			return wrongPin{found[:], pin}
		}
		return nil
	}}
}
