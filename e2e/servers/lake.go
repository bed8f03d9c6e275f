package servers

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
)

// User is the access key of the servers of S3, whose secret is Password.
const User = "tester"

// KMSKey is the id of MinIO's one key.
const KMSKey = "vault"

func answers(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err == nil && response.Body.Close() == nil && response.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return err
}

func (s *Server) minio() error {
	s.URL, s.owner = "http://127.0.0.1:"+s.Port, nil
	s.env = []string{
		"MINIO_ROOT_USER=" + User, "MINIO_ROOT_PASSWORD=" + Password, "MINIO_BROWSER=off", "MINIO_UPDATE=off",
		"HOME=" + s.dir,
	}
	s.env = append(s.env, "MINIO_KMS_SECRET_KEY="+KMSKey+":"+base64.StdEncoding.EncodeToString(make([]byte, 32)))
	s.command = []string{"minio", "server", "--quiet", "--address", "127.0.0.1:" + s.Port, s.path("data")}
	s.run = func(ctx context.Context, _ string) error { return answers(ctx, s.URL+"/minio/health/cluster") }
	return nil
}

// seaweed has Iceberg's REST catalog at URL, and its own S3 at Objects. Exec takes commands of its shell.
func (s *Server) seaweed() error {
	master, masterRPC, objects := FreePort(), FreePort(), FreePort()
	s.URL, s.Objects, s.owner = "http://127.0.0.1:"+s.Port, "http://127.0.0.1:"+objects, nil
	s.env = []string{"AWS_ACCESS_KEY_ID=" + User, "AWS_SECRET_ACCESS_KEY=" + Password, "HOME=" + s.dir}
	s.command = []string{
		"weed", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=" + s.dir, "-master.telemetry=false",
		"-master.volumeSizeLimitMB=64", "-volume.max=100",
		"-master.port=" + master, "-master.port.grpc=" + masterRPC, "-s3", "-s3.ip.bind=127.0.0.1",
		"-s3.port=" + objects, "-s3.port.iceberg=" + s.Port,
	}
	for _, port := range []string{"volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		s.command = append(s.command, "-"+port+"="+FreePort())
	}
	s.run = func(ctx context.Context, commands string) error {
		shell, err := s.program("weed", "shell", "-master=127.0.0.1:"+master+"."+masterRPC)
		if err != nil || commands == "" {
			return answers(ctx, s.URL+"/v1/config")
		}
		shell.Stdin = strings.NewReader(commands + "\n")
		if printed, err := shell.CombinedOutput(); err != nil || strings.Contains(string(printed), "error:") {
			return fmt.Errorf("weed shell: %s", printed)
		}
		return nil
	}
	return nil
}
