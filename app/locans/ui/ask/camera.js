// Recording a video. A phone's own camera app does it better, and a page without TLS can use nothing else.
function camera(take) {
  const dialog = tab.querySelector("#camera");
  const [preview, status, button] = ["video", "[role=status]", "[data-camera=record]"].map((name) => dialog.querySelector(name));
  let recorder = null;

  async function open() {
    if (!navigator.mediaDevices || matchMedia("(pointer: coarse)").matches) return tab.querySelector("#camera-app").click();
    Object.assign(button, { textContent: "Start recording", disabled: true });
    status.textContent = "Waiting for the camera…";
    dialog.showModal();
    try {
      const ask = (audio) => navigator.mediaDevices.getUserMedia({ video: true, audio });
      preview.srcObject = await ask(true).catch(() => ask(false));
      [status.textContent, button.disabled] = ["", false];
      if (!dialog.open) release();
    } catch {
      status.textContent = "No camera can be used. Allow it in the browser, or choose a file.";
    }
  }

  function record() {
    if (recorder) return recorder.stop();
    const pieces = [];
    recorder = new MediaRecorder(preview.srcObject);
    recorder.ondataavailable = ({ data }) => pieces.push(data);
    recorder.onstop = () => {
      if (dialog.open) take(new File(pieces, pieces[0]?.type.includes("mp4") ? "recording.mp4" : "recording.webm"));
      dialog.close();
    };
    recorder.start();
    [status.textContent, button.textContent] = ["● Recording", "Stop and use it"];
  }

  function release() {
    for (const track of preview.srcObject?.getTracks() ?? []) track.stop();
    preview.srcObject = recorder = null;
  }

  dialog.addEventListener("close", release);
  return { open, record, close: () => dialog.close() };
}
